"""The subcommands of `cext3`. Each imports what is heavy only when it runs."""
