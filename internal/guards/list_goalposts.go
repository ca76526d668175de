package guards

func goalpostGuards() []Guard {
	return []Guard{
		ownFilesGuard(),
		userCommandsGuard(),
		clientSettingsGuard(),
		protectedConfigGuard(),
		hookBypassGuard(),
		suppressionGuard(),
		testTamperGuard(),
		generatedFilesGuard(),
	}
}

// fileRules lists the guards that the outcome check applies again.
func fileRules() []fileRule {
	return []fileRule{
		ownConfigRule(),
		clientSettingsRule(),
		protectedConfigRule(),
		gitHookRule(),
		suppressionRule(),
		testTamperRule(),
		generatedFilesRule(),
	}
}
