package guards

func damageGuards() []Guard {
	return nil
}

func secretGuards() []Guard {
	return nil
}
