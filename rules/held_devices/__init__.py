"""DEV5: devices that a process keeps while another needs them."""
