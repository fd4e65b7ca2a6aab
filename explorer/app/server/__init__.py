"""Start-up, the passcode, and what all visitors share."""
