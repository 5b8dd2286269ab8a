"""From one submission to its Result. Running many at once is the job of judges/."""
