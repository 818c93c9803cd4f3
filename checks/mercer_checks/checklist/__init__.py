"""The checklist for kernel code: two front ends that emit events, and rules that read them."""
