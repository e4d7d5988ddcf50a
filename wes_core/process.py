"""The name of this process."""

import os
import secrets
import socket
import sys

# Names this process in the lease, the log and PostgreSQL's list of sessions, which keeps 63 characters.
_command = "".join(sys.argv[1:2])[:16]
PROCESS_NAME = f"wes {_command} {os.getpid()}@{socket.gethostname()[:24]} {secrets.token_hex(3)}"
