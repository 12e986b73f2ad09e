"""What runs inside the browser's sandbox: jobs, and the reader's code in them."""
