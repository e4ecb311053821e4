"""Reports: single HTML files that work offline and print well."""
