"""One process of the local cluster: runs a Java main class, with its arguments, on loopback only."""

import sys
from typing import Any

from pyflink.java_gateway import get_gateway
from pyflink.util.java_utils import to_jarray

from .client import listen_on_loopback_only

if __name__ == "__main__":
    listen_on_loopback_only()
    jvm: Any = get_gateway().jvm
    getattr(jvm, sys.argv[1]).main(to_jarray(jvm.String, sys.argv[2:]))
