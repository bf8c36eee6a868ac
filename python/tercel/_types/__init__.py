"""From annotations to the plans that the C core runs."""
