"""Worlds and games whose true credit is known. Users find them in `learnkit.credit.testbeds`."""
