"""Every station's fire danger, today and in the days ahead."""
