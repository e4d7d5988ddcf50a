"""Playing a snapshot of a site's open work to its end, in a process and a database of its own."""
