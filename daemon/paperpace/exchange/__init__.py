"""The ccxt client, its clock and limits, and each venue's quirks."""
