"""Traffic control for the vehicles that Berthline steers. It knows no protocol, no database and no clock."""
