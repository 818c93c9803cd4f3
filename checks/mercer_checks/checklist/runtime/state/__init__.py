"""What is known of each real value, and the state of one watch."""
