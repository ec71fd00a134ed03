"""What a project has, and the campaign that follows from it, for `init` and the form."""
