"""formula/: where does my formula lose its digits?"""
