"""The P92 study (2019): its printed numbers, its protocol, and its errors on held-out heats."""
