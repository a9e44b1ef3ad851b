"""Clean up Python test suites in bulk. The command line is the only public interface."""
