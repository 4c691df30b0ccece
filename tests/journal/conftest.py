collect_ignore = ["release-0.1.0"]  # Its script imports that release.
