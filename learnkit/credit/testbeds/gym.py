"""`learnkit.domains.gym` imports this name from here."""

from learnkit.credit.laboratory.testbeds.gym import time_limit as time_limit
