package policy

import (
	"slices"
	"strings"

	"tabwarden/agent/home/config"
)

const inTarget = Page | Worker

// row gives some methods their rule. A bare domain stands for all of its methods that have no row,
// and whatever is not in the table at all is refused.
type row struct {
	rule    Rule
	methods string
}

var table = index(slices.Concat(passed, handled, allowed, refused))

// passed go to Chrome as they are.
var passed = []row{
	{Rule{Action: Pass, Callers: inTarget}, `
		Accessibility Ads Animation Audits Autofill CSS CacheStorage Console CrashReportContext DOM DOMDebugger
		DOMSnapshot DOMStorage Debugger DeviceAccess DeviceOrientation DigitalCredentials Emulation EventBreakpoints FedCm
		Fetch FindInPage HeapProfiler IndexedDB Input Inspector LayerTree Log Media Network Overlay Page Performance
		PerformanceTimeline Preload Profiler Runtime Schema Security SmartCardEmulation WebAudio WebAuthn WebMCP`},

	// Without these, a client could not take up a new page or frame, and the person could not use a paused tab.
	{Rule{Action: Pass, Callers: inTarget, Effect: Harmless}, `
		Accessibility.disable Accessibility.enable Audits.disable Audits.enable CSS.disable CSS.enable Console.disable
		Console.enable DOM.describeNode DOM.disable DOM.enable DOM.getDocument DOM.getFrameOwner Debugger.disable
		Debugger.enable Debugger.resume Debugger.setAsyncCallStackDepth Debugger.setBlackboxPatterns Debugger.setSkipAllPauses
		Emulation.clearDeviceMetricsOverride Emulation.clearGeolocationOverride Emulation.setDeviceMetricsOverride
		Emulation.setEmulatedMedia Emulation.setGeolocationOverride Emulation.setLocaleOverride Emulation.setTimezoneOverride
		Emulation.setTouchEmulationEnabled Emulation.setUserAgentOverride
		Fetch.continueRequest Fetch.continueResponse Fetch.continueWithAuth Fetch.disable Fetch.enable Fetch.failRequest
		Fetch.fulfillRequest Fetch.getResponseBody Inspector.disable Inspector.enable Log.disable Log.enable Memory.getDOMCounters
		Network.disable Network.emulateNetworkConditions Network.emulateNetworkConditionsByRule Network.enable
		Network.getRequestPostData Network.getResponseBody Network.overrideNetworkState Network.setCacheDisabled
		Network.setExtraHTTPHeaders Network.setUserAgentOverride
		Page.createIsolatedWorld Page.disable Page.enable Page.getFrameTree Page.getLayoutMetrics Page.getNavigationHistory
		Page.getResourceTree Page.removeScriptToEvaluateOnNewDocument Page.screencastFrameAck Page.setBypassCSP
		Page.setFontFamilies Page.setLifecycleEventsEnabled Page.stopScreencast
		Performance.disable Performance.enable Performance.getMetrics
		Runtime.addBinding Runtime.disable Runtime.enable Runtime.releaseObject Runtime.releaseObjectGroup Runtime.removeBinding
		Security.disable Security.enable ServiceWorker.disable Storage.getStorageKey Storage.getStorageKeyForFrame
		Storage.getUsageAndQuota WebMCP.disable WebMCP.enable`},
	{Rule{Action: Pass, Callers: Anyone, Effect: Harmless}, `
		Browser.getGlobalPrivacyControl Browser.getVersion Browser.getWindowBounds IO SystemInfo.getFeatureState
		SystemInfo.getInfo Target.attachToBrowserTarget Target.detachFromTarget Tracing.getCategories`},

	{Rule{Action: Pass, Callers: inTarget, Effect: Acts}, `
		Accessibility.getAXNodeAndAncestors Accessibility.getChildAXNodes Accessibility.getFullAXTree
		Accessibility.getPartialAXTree Accessibility.getRootAXNode Accessibility.queryAXTree Autofill.trigger
		DOM.focus DOM.moveTo DOM.removeAttribute DOM.removeNode DOM.scrollIntoViewIfNeeded DOM.setAttributeValue
		DOM.setAttributesAsText DOM.setNodeName DOM.setNodeValue DOM.setOuterHTML DOMSnapshot.captureSnapshot
		Debugger.evaluateOnCallFrame Input.dispatchDragEvent Input.imeSetComposition Input.insertText
		Page.captureScreenshot Page.captureSnapshot
		Page.printToPDF Page.setDocumentContent Page.startScreencast
		Page.stopLoading Runtime.runScript WebMCP.invokeTool`},
}

// handled are answered by the gateway, or changed on their way.
var handled = []row{
	// A tab has focus emulation while it is in use. A client's own would never let it rest.
	{Rule{Action: Pretend, Callers: Anyone, Effect: Harmless}, `
		Browser.setDockTile Browser.setWindowBounds Emulation.setFocusEmulationEnabled`},
	{Rule{Action: Pretend, Callers: Anyone, Effect: Steers}, `Page.bringToFront`},

	{Rule{Action: PassIfOwned, Callers: Anyone, Effect: Harmless}, `Browser.getWindowForTarget Target.attachToTarget Target.getTargetInfo`},
	{Rule{Action: PassIfOwned, Callers: Anyone}, `Target.activateTarget Target.closeTarget`},
	{Rule{Action: HangUp, Callers: Anyone, Effect: Harmless}, `Browser.close`},
	{Rule{Action: ListTargets, Callers: Anyone, Effect: Harmless}, `Target.getTargets`},
	{Rule{Action: ListContexts, Callers: Anyone, Effect: Harmless}, `Target.getBrowserContexts`},
	{Rule{Action: NewContext, Callers: Browser}, `Target.createBrowserContext`},
	{Rule{Action: EndContext, Callers: Browser}, `Target.disposeBrowserContext`},
	{Rule{Action: OpenTab, Callers: Anyone}, `Target.createTarget`},
	{Rule{Action: AutoAttach, Callers: Anyone, Effect: Harmless}, `Target.setAutoAttach`},
	{Rule{Action: Discover, Callers: Anyone, Effect: Harmless}, `Target.setDiscoverTargets`},
	{Rule{Action: LetRun, Callers: Anyone, Effect: Harmless}, `Runtime.runIfWaitingForDebugger`},
	{Rule{Action: RouteDownloads, Callers: Anyone, Effect: Harmless}, `Browser.setDownloadBehavior Page.setDownloadBehavior`},
	{Rule{Action: SizeViewport, Callers: Anyone}, `Browser.setContentsSize`},
	{Rule{Action: CancelDownload, Callers: Anyone}, `Browser.cancelDownload`},
	{Rule{Action: UseCookies, Callers: Anyone}, `Storage.getCookies Storage.setCookies`},
	{Rule{Action: UseCookies, Callers: inTarget}, `Network.getAllCookies Network.getCookies`},
	// Chrome itself ends when a worker's session sets a cookie.
	{Rule{Action: UseCookies, Callers: Page}, `Network.deleteCookies Network.setCookie Network.setCookies Page.deleteCookie`},

	{Rule{Action: Navigate, Callers: Page, Effect: Steers}, `Page.navigate`},
	{Rule{Action: Pass, Callers: Page, Effect: Acts}, `Page.navigateToHistoryEntry Page.reload`},
	{Rule{Action: ClosePage, Callers: Page, Effect: Acts}, `Page.close`},
	{Rule{Action: AnswerDialog, Callers: inTarget, Effect: Acts}, `Page.handleJavaScriptDialog`},
	{Rule{Action: StandIn, Callers: Page, Effect: Harmless}, `Page.setInterceptFileChooserDialog`},
	{Rule{Action: StandIn, Callers: Page}, `WebAuthn.disable WebAuthn.enable`},
	{Rule{Action: PressKey, Callers: Page, Effect: Steers}, `Input.dispatchKeyEvent`},
	{Rule{Action: Point, Callers: Page, Effect: Steers}, `Input.dispatchMouseEvent`},
	{Rule{Action: Point, Callers: inTarget, Effect: Acts}, `
		Input.dispatchTouchEvent Input.emulateTouchFromMouseEvent Input.synthesizePinchGesture
		Input.synthesizeScrollGesture Input.synthesizeTapGesture`},
	{Rule{Action: Upload, Callers: Page, Effect: Acts}, `DOM.setFileInputFiles`},
	{Rule{Action: AddScript, Callers: Page}, `Page.addScriptToEvaluateOnNewDocument`},
	{Rule{Action: RunScript, Callers: inTarget, Effect: Acts}, `Runtime.callFunctionOn Runtime.evaluate`},
}

const clearsData = "it would clear data that the person's tabs share"

// allowed are refused unless a setting allows them.
var allowed = []row{
	{Rule{Action: Pass, Callers: Browser | Page, Allowance: config.ClearData, Why: clearsData}, `
		CacheStorage.deleteCache CacheStorage.deleteEntry DOMStorage.clear FedCm.resetCooldown
		IndexedDB.clearObjectStore IndexedDB.deleteDatabase IndexedDB.deleteObjectStoreEntries
		Network.clearBrowserCache Network.deleteDeviceBoundSession ServiceWorker.unregister
		Storage.clearDataForOrigin Storage.clearDataForStorageKey Storage.clearTrustTokens Storage.deleteStorageBucket`},
	{Rule{Action: UseCookies, Callers: Anyone, Allowance: config.ClearData, Why: clearsData}, `Storage.clearCookies`},
	{Rule{Action: UseCookies, Callers: Browser | Page, Allowance: config.ClearData, Why: clearsData}, `Network.clearBrowserCookies`},
	{Rule{Action: SetPermissions, Callers: Anyone, Allowance: config.Permissions, Why: "it would change permissions for the person's tabs too"}, `
		Browser.grantPermissions Browser.resetPermissions Browser.setPermission`},
	{Rule{Action: Pass, Callers: Anyone, Allowance: config.Tracing, Why: "a trace records the person's tabs too"}, `
		Tracing.end Tracing.getTrackEventDescriptor Tracing.recordClockSyncMarker Tracing.requestMemoryDump Tracing.start`},
}

var refused = []row{
	{Rule{Why: NotFlat}, `Target.sendMessageToTarget`},
	{Rule{Why: "it reaches beyond this session's tabs; " + goPrivate}, `
		BackgroundService BluetoothEmulation Cast Extensions FileSystem HeadlessExperimental PWA Tethering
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
		Target.setRemoteLocations`},
}

func index(rows []row) map[string]Rule {
	rules := map[string]Rule{}
	for _, r := range rows {
		for method := range strings.FieldsSeq(r.methods) {
			if _, twice := rules[method]; twice {
				panic("two rules for " + method)
			}
			rules[method] = r.rule
		}
	}
	return rules
}
