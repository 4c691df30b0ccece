"""Real statuses, altered to show what would take long to bring about."""


def changed(status, **values):
    return type(status)(**dict(status) | values)


def with_strategy(status, name, **values):
    strategy = status.strategies[name].model_copy(update=values)
    return changed(status, strategies=status.strategies | {name: strategy})
