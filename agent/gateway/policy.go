package gateway

import (
	"fmt"
	"slices"
	"strings"

	rules "tabwarden/agent/internal/policy"
)

// action is what the gateway does with a call. The zero action refuses it.
type action int

const (
	refuse  action = iota
	pass           // on to Chrome
	pretend        // success, and no effect
	hangUp
	passIfOwned // its targetId must be the session's
	listTargets
	openTab
	autoAttach
	discover
	routeDownloads
	cancelDownload
	navigate
	pressKey
	useMouse
)

type rule struct {
	action    action
	inBrowser bool   // it holds in browser sessions too; there, all else is refused
	why       string // for a refusal
	allowance string // the setting that turns a refusal into a pass
}

// Allowances are the values that the setting `allow` may list.
var Allowances = rules.Allowances

var (
	inTab       = rule{action: pass}
	anywhere    = rule{action: pass, inBrowser: true}
	onScreen    = rule{action: pretend, inBrowser: true}
	byTarget    = rule{action: passIfOwned, inBrowser: true}
	wholeChrome = rule{why: "it reaches beyond this session's tabs"}
	clearsData  = rule{why: "it would clear data that the person's tabs share", allowance: "clear_data", inBrowser: true}
	permissions = rule{why: "it would change permissions for the person's tabs too", allowance: "permissions", inBrowser: true}
	tracing     = rule{why: "a trace records the person's tabs too", allowance: "tracing", inBrowser: true}
	newContext  = rule{why: "the tabs of another browser context cannot join this session's group, so use the default context"}
	notFlat     = rule{why: "only flat sessions are supported, so attach with flatten: true"}
)

// table gives each method its rule. A bare domain stands for all of its methods that are not
// listed, and whatever is not here at all is refused.
var table = index(map[*rule]string{
	&inTab: `Accessibility Ads Animation Audits Autofill CSS CacheStorage Console CrashReportContext DOM DOMDebugger
		DOMSnapshot DOMStorage Debugger DeviceAccess DeviceOrientation DigitalCredentials Emulation EventBreakpoints FedCm
		Fetch FindInPage HeapProfiler IndexedDB Input Inspector LayerTree Log Media Network Overlay Page Performance
		PerformanceTimeline Preload Profiler Runtime Schema Security SmartCardEmulation WebAudio WebAuthn WebMCP
		Memory.getDOMCounters ServiceWorker.disable
		Storage.getStorageKey Storage.getStorageKeyForFrame Storage.getUsageAndQuota`,
	&anywhere: `Browser.getVersion Browser.getWindowBounds Browser.getGlobalPrivacyControl IO
		Storage.getCookies Storage.setCookies SystemInfo.getInfo SystemInfo.getFeatureState
		Target.attachToBrowserTarget Target.detachFromTarget Target.getBrowserContexts
		Runtime.runIfWaitingForDebugger Tracing.getCategories`,
	// The keeper emulates focus while a tab is in use. A client's own emulation would never let it rest.
	&onScreen: `Browser.setWindowBounds Browser.setContentsSize Browser.setDockTile Page.bringToFront
		Emulation.setFocusEmulationEnabled`,
	&byTarget: `Browser.getWindowForTarget Target.activateTarget Target.attachToTarget Target.closeTarget Target.getTargetInfo`,

	{action: hangUp, inBrowser: true}:         `Browser.close`,
	{action: listTargets, inBrowser: true}:    `Target.getTargets`,
	{action: openTab, inBrowser: true}:        `Target.createTarget`,
	{action: autoAttach, inBrowser: true}:     `Target.setAutoAttach`,
	{action: discover, inBrowser: true}:       `Target.setDiscoverTargets`,
	{action: routeDownloads, inBrowser: true}: `Browser.setDownloadBehavior Page.setDownloadBehavior`,
	{action: cancelDownload, inBrowser: true}: `Browser.cancelDownload`,
	{action: navigate}:                        `Page.navigate`,
	{action: pressKey}:                        `Input.dispatchKeyEvent`,
	{action: useMouse}:                        `Input.dispatchMouseEvent`,

	&clearsData: `CacheStorage.deleteCache CacheStorage.deleteEntry DOMStorage.clear FedCm.resetCooldown
		IndexedDB.clearObjectStore IndexedDB.deleteDatabase IndexedDB.deleteObjectStoreEntries
		Network.clearBrowserCache Network.clearBrowserCookies Network.deleteDeviceBoundSession ServiceWorker.unregister
		Storage.clearCookies Storage.clearDataForOrigin Storage.clearDataForStorageKey Storage.clearTrustTokens
		Storage.deleteStorageBucket`,
	&permissions: `Browser.grantPermissions Browser.resetPermissions Browser.setPermission`,
	&tracing:     `Tracing.start Tracing.end Tracing.recordClockSyncMarker Tracing.requestMemoryDump Tracing.getTrackEventDescriptor`,
	&newContext:  `Target.createBrowserContext Target.disposeBrowserContext`,
	&notFlat:     `Target.sendMessageToTarget`,
	&wholeChrome: `BackgroundService BluetoothEmulation Cast Extensions FileSystem HeadlessExperimental PWA Tethering
		Browser.addMockCamera Browser.addPrivacySandboxEnrollmentOverride Browser.crash Browser.crashGpuProcess
		Browser.executeBrowserCommand Browser.getBrowserCommandLine Browser.getHistogram Browser.getHistograms
		Browser.setGlobalPrivacyControl
		Emulation.addScreen Emulation.removeScreen Emulation.setPrimaryScreen Emulation.updateScreen
		Memory.forciblyPurgeJavaScriptMemory Memory.getAllTimeSamplingProfile Memory.getBrowserSamplingProfile
		Memory.getDOMCountersForLeakDetection Memory.getSamplingProfile Memory.prepareForLeakDetection
		Memory.setPressureNotificationsSuppressed Memory.simulatePressureNotification Memory.startSampling Memory.stopSampling
		Network.enableDeviceBoundSessions Network.enableReportingApi Page.crash
		ServiceWorker.deliverPushMessage ServiceWorker.dispatchPeriodicSyncEvent ServiceWorker.dispatchSyncEvent
		ServiceWorker.setForceUpdateOnPageLoad ServiceWorker.skipWaiting ServiceWorker.startWorker
		ServiceWorker.stopAllWorkers ServiceWorker.stopWorker ServiceWorker.updateRegistration ServiceWorker.enable
		Storage.clearPrivateVerificationTokens Storage.deletePrivateVerificationToken Storage.getPrivateVerificationTokens
		Storage.getPrivateVerificationTokensIssuerConfigs Storage.getTrustTokens Storage.overrideQuotaForOrigin
		Storage.runBounceTrackingMitigations Storage.setPrivateVerificationTokensTracking Storage.setStorageBucketTracking
		Storage.trackCacheStorageForOrigin Storage.trackCacheStorageForStorageKey Storage.trackIndexedDBForOrigin
		Storage.trackIndexedDBForStorageKey Storage.untrackCacheStorageForOrigin Storage.untrackCacheStorageForStorageKey
		Storage.untrackIndexedDBForOrigin Storage.untrackIndexedDBForStorageKey SystemInfo.getProcessInfo
		Target.autoAttachRelated Target.exposeDevToolsProtocol Target.getDevToolsTarget Target.openDevTools
		Target.setRemoteLocations`,
})

func index(lists map[*rule]string) map[string]rule {
	rules := map[string]rule{}
	for r, names := range lists {
		for name := range strings.FieldsSeq(names) {
			if _, twice := rules[name]; twice {
				panic("two rules for " + name)
			}
			rules[name] = *r
		}
	}
	return rules
}

// listed finds the rule that the table has for a method.
func listed(method string) (rule, bool) {
	r, ok := table[method]
	if domain, _, _ := strings.Cut(method, "."); !ok {
		r, ok = table[domain]
	}
	return r, ok
}

// policy decides what to do with a call, in a browser session or in a tab's.
func policy(method string, inBrowser bool, allow []string) rule {
	r, ok := listed(method)
	switch {
	case !ok:
		return rule{why: "it is not known to stay within this session's tabs"}
	case r.allowance != "" && slices.Contains(allow, r.allowance):
		return anywhere
	case r.allowance != "":
		return rule{why: fmt.Sprintf("%s; to permit it, add %q to allow under [gateway] in config.toml", r.why, r.allowance)}
	case r.action != refuse && inBrowser && !r.inBrowser:
		return rule{why: "it would apply to the whole browser, so send it to one of this session's tabs"}
	}
	return r
}

// actingMethods start the names of the calls that do something, rather than set something up.
var actingMethods = strings.Fields(`Accessibility.get Accessibility.query Autofill.trigger DOM.focus DOM.move DOM.remove
	DOM.scroll DOM.set DOMSnapshot.capture DOMStorage.remove DOMStorage.set Debugger.evaluate Input.dispatch Input.emulate
	Input.ime Input.insert Input.synthesize Network.deleteCookies Network.replay Network.setCookie Page.capture Page.close
	Page.handleJavaScriptDialog Page.navigate Page.printToPDF Page.reload Page.setDocumentContent Page.startScreen
	Page.stopLoading Runtime.callFunctionOn Runtime.evaluate Runtime.runScript Storage.setCookies Target.closeTarget
	Target.createTarget WebMCP.invoke`)

// acts says whether a call wakes its tab, and is refused during a pause. The others must pass even
// then, or a client could not set up a new page or let a request through for the person.
func acts(method string) bool {
	return slices.ContainsFunc(actingMethods, func(prefix string) bool { return strings.HasPrefix(method, prefix) })
}
