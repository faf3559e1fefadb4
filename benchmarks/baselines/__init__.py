"""The same workloads, implemented with other libraries. These modules do not import crepe."""
