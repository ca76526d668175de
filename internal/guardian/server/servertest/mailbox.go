package servertest

import (
	"io"
	"net"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// Mail is one that was caught. Login is the user and password with which it was handed in, if any.
type Mail struct{ To, Text, Login string }

// CatchMail runs an SMTP server on loopback until the test ends, and returns its HOST:PORT.
func CatchMail(t *testing.T) (string, <-chan Mail) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	caught := make(chan Mail, 100)
	catcher := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &delivery{caught: caught}, nil }))
	catcher.AllowInsecureAuth = true
	go func() { _ = catcher.Serve(socket) }()
	t.Cleanup(func() { _ = catcher.Close() })
	return socket.Addr().String(), caught
}

type delivery struct {
	mail   Mail
	caught chan<- Mail
}

func (*delivery) Reset()                               {}
func (*delivery) Logout() error                        { return nil }
func (*delivery) Mail(string, *smtp.MailOptions) error { return nil }
func (*delivery) AuthMechanisms() []string             { return []string{sasl.Plain} }

func (d *delivery) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		d.mail.Login = user + ":" + password
		return nil
	}), nil
}

func (d *delivery) Rcpt(to string, _ *smtp.RcptOptions) error {
	d.mail.To = to
	return nil
}

func (d *delivery) Data(from io.Reader) error {
	text, err := io.ReadAll(from)
	d.mail.Text = string(text)
	d.caught <- d.mail
	return err
}
