"""The answers behind `cext3 compare`, `cext3 promote` and `cext3 lift`."""
