"""Run the tests before and after a plan, on throwaway copies, and compare."""
