"""What `review` concludes from the account: advice on each rule, and what a change does to each."""
