package agent

import "tabwarden/agent/gateway/devport"

// EndpointVariable is the name of the endpoint in a command's environment.
const EndpointVariable = devport.Variable

// FillIn puts a session's endpoint in place of {endpoint} in a command. In place of {port} it puts
// a port that looks like Chrome's own and shows only that session, until closePort is called.
func FillIn(command []string, endpoint string) (filled []string, closePort func(), err error) {
	return devport.Fill(command, endpoint)
}
