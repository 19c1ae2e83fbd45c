"""The laboratory: testbeds whose true credit is known, experiments on them, and credit for logged episodes."""
