package guards

func goalpostGuards() []Guard {
	return nil
}
