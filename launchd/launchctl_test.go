package launchd

import (
	"testing"
	"time"
)

func TestUpgradeWaitsOutALateBootout(t *testing.T) {
	on(t, "darwin", func(_ *testing.T, m *machine) {
		m.do(Service.Install)
		m.exitTime, m.busy = exitTimeout, 5
		m.build("second")
		m.do(Service.Install)
		m.wantAgent("second", 2)
	})
}

func TestJobThatWillNotGo(t *testing.T) {
	on(t, "darwin", func(_ *testing.T, m *machine) {
		m.do(Service.Install)
		m.exitTime = unloadTimeout + 5*time.Second
		m.refuses(Service.Stop, "has not removed the job", "launchctl print")
		m.do(Service.Restart) // its bootout finds the first still in progress
		m.wantAgent("first", 2)
	})
}

func TestStartWaitsForAJobThatIsUnloading(t *testing.T) {
	on(t, "darwin", func(t *testing.T, m *machine) {
		m.do(Service.Install)
		m.run(t.Context(), newLaunchAgent(m.host, m.Service).bootout())
		m.quit()
		m.do(Service.Start)
		m.wantAgent("first", 2)
	})
}

func TestNobodyAtTheScreen(t *testing.T) {
	for _, code := range []int{112, 113, 125} {
		on(t, "darwin", func(_ *testing.T, m *machine) {
			m.noLogin = code
			m.refuses(Service.Install, "SSH", "launchctl print gui/501", "said launchctl")
			m.wantFiles()

			m.noLogin = 0
			m.do(Service.Install)
			m.quit()
			m.noLogin = code
			m.refuses(Service.Start, "SSH")
			m.do(Service.Uninstall)
			m.wantFiles()
		})
	}
}

func TestRefusedJob(t *testing.T) {
	for code, advice := range map[int]string{5: "Login Items", 119: "Login Items", 78: "launchctl error 78", notRun: "PATH"} {
		on(t, "darwin", func(_ *testing.T, m *machine) {
			m.refusal = code
			m.refuses(Service.Install, advice, "launchctl bootstrap")
			m.refusal = 0
			m.do(Service.Install)
			m.wantAgent("first", 1)
		})
	}
}

func TestOnlyInstallEnablesADisabledJob(t *testing.T) {
	on(t, "darwin", func(_ *testing.T, m *machine) {
		m.do(Service.Install)
		m.do(Service.Stop)
		m.disabled = true
		m.refuses(Service.Start, "switched off", "tabwarden install")
		m.do(Service.Install)
		m.wantAgent("first", 2)
	})
}

func TestRootLoginIsRefusedOnlyOnMacOS(t *testing.T) {
	on(t, both, func(_ *testing.T, m *machine) {
		m.host.uid = 0
		if m.host.os == "darwin" {
			m.refuses(Service.Install, "sudo")
		} else {
			m.do(Service.Install)
		}
	})
}
