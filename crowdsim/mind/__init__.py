"""Why people go where they go. It runs on the CPU, about once a second."""
