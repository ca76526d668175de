package guards

// ClaimsID is the guard that keeps an agent out of other actors' claims.
const ClaimsID = "claims"

func collisionGuards() []Guard {
	return []Guard{claimsGuard(), claimTamperGuard(), sharedTreeGuard(), unfinishedTurnGuard()}
}
