package guards

func damageGuards() []Guard {
	return []Guard{
		gitDiscard(), gitBranches(), gitPush(), gitHistory(),
		fileDelete(), fileOverwrite(), system(),
		infrastructure(), kubernetes(), dockerData(), database(), cloud(), publish(),
		commandRules(), tooComplex(),
	}
}

func secretGuards() []Guard {
	return []Guard{secretRead(), secretPrint(), secretOverwrite(), secretStage(), secretInCode()}
}
