"""Getting evaluations done: the scheduler, ask and tell, the clock and the listeners."""
