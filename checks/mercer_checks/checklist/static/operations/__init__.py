"""What subscripts, operators, comparisons and printing do to values, whoever asks for them."""
