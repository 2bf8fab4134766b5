"""What touches the machine to make evidence: the ledger, the runner, the fingerprint and git."""
