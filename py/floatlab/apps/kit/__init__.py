"""What the apps share: state, controls, markup and plots."""
