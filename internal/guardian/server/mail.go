package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"guardrails/internal/guardian/server/store"
	"guardrails/internal/guardian/team/api"

	"github.com/wneessen/go-mail"
)

const (
	mailTimeout      = 15 * time.Second
	mailedInviteLife = 24 * time.Hour
	expiryLayout     = "2006-01-02 15:04 UTC"
)

type mailer struct {
	client *mail.Client
	from   string
}

// newMailer takes smtp://, which must offer STARTTLS unless it is on loopback, or smtps://.
func newMailer(address, from string) (*mailer, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "smtp" && u.Scheme != "smtps" {
		return nil, errors.New("the mail server's address must be smtp://HOST:PORT or smtps://HOST:PORT, with any user and password percent-encoded")
	}
	if err := mail.NewMsg().From(from); err != nil {
		return nil, fmt.Errorf("%q is not an address to send mail from\nhint: set --mail-from", from)
	}
	port, options := "587", []mail.Option{mail.WithTimeout(mailTimeout)}
	auth := mail.SMTPAuthAutoDiscover
	if u.Scheme == "smtps" {
		port, options = "465", append(options, mail.WithSSL())
	} else if api.IsLoopback(u.Hostname()) {
		auth, options = mail.SMTPAuthPlainNoEnc, append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if password, _ := u.User.Password(); u.User != nil {
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(u.User.Username()), mail.WithPassword(password))
	}
	number, _ := strconv.Atoi(cmp.Or(u.Port(), port)) // WithPort refuses what is left of a bad one
	client, err := mail.NewClient(u.Hostname(), append(options, mail.WithPort(number))...)
	if err != nil {
		return nil, fmt.Errorf("the mail server's address: %w", err)
	}
	return &mailer{client, from}, nil
}

// letter is a mail's content. One with no subject is not sent.
type letter struct{ subject, text string }

func (m *mailer) send(ctx context.Context, to string, l letter) error {
	// The texts are ASCII, and an encoding would break the link across lines.
	message := mail.NewMsg(mail.WithEncoding(mail.NoEncoding))
	if err := cmp.Or(message.From(m.from), message.To(to)); err != nil {
		return err
	}
	message.Subject(l.subject)
	message.SetBodyString(mail.TypeTextPlain, l.text)
	return m.client.DialAndSendWithContext(ctx, message)
}

// mailLater looks for the account only after the answer is on its way, so that its timing tells nothing.
// write is given an account without an ID if the address has none.
func (s *Server) mailLater(c *call, email string, write func(context.Context, store.Account) (letter, error)) error {
	if _, err := s.attempt(c, "mail", email, mailLimit); err != nil {
		return err
	}
	s.background.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(c), mailTimeout)
		defer cancel()
		var l letter
		account, err := s.store.AccountOf(ctx, email)
		if account.Email = api.Email(email); err == nil || errors.Is(err, store.ErrNotFound) {
			l, err = write(ctx, account)
		}
		if err == nil && l.subject != "" {
			err = s.mailer.send(ctx, account.Email, l)
		}
		if err != nil {
			s.Log.Error("a mail was not sent", "error", err)
		}
	})
	return nil
}

func (s *Server) resetLetter(ctx context.Context, account store.Account) (letter, error) {
	if account.ID == "" {
		return letter{}, nil
	}
	link, err := s.resetLink(ctx, account)
	return letter{"Reset your Guardian password", fmt.Sprintf("Choose a new password at this link. It works once, until %s.\n\n%s\n\n"+
		"If you did not ask for it, do nothing: your password stays as it is.\n", link.Expires.Format(expiryLayout), link.Value)}, err
}

func (s *Server) inviteLetter(ctx context.Context, account store.Account) (letter, error) {
	if account.ID != "" {
		return letter{"You already have a Guardian account", fmt.Sprintf("Someone tried to sign up at %s with this address, which has an account.\n\n"+
			"If that was you, use guardian login, or guardian reset-password.\n", s.PublicURL)}, nil
	}
	code, err := s.store.Invite(ctx, account.Email, mailedInviteLife)
	return letter{"Your Guardian invite code", fmt.Sprintf("Sign up with this code. It works once, for this address, until %s.\n\n"+
		"guardian signup --api-url %s --invite %s\n\nIf you did not ask for it, do nothing.\n", code.Expires.Format(expiryLayout), s.PublicURL, code.Value)}, err
}
