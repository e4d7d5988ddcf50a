"""Setting up a site in the admin: first steps, spreadsheets, the site file and the site check."""
