"""Video in, library out. Nothing in this package imports `keyobj_search`."""

import os

# These libraries report usage by default, and read the switch when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
