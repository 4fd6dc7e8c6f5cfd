/**
 * Refuses what would put Chrome's or the system's own windows before the person. The page gets what
 * it would get if they had said no. The names are those of wants.go.
 */
((kit) => {
  const { ask, opensApp, reason, refuse, wrap } = kit;
  const prototypeOf = (/** @type {string} */ name) => window[name]?.prototype;
  const denial = (/** @type {string} */ what) => Promise.reject(new DOMException(reason(what), 'NotAllowedError'));

  const ALWAYS_SHOWN = {
    screen: 'MediaDevices.getDisplayMedia',
    device: 'USB.requestDevice HID.requestDevice Serial.requestPort MediaDevices.selectAudioOutput PresentationRequest.start RemotePlayback.prompt XRSystem.requestSession',
    bluetooth: 'Bluetooth.requestDevice Bluetooth.requestLEScan',
    payment: 'PaymentRequest.show',
    'picture-in-picture': 'HTMLVideoElement.requestPictureInPicture DocumentPictureInPicture.requestWindow',
    fullscreen: 'Element.requestFullscreen',
    pointer: 'Element.requestPointerLock Keyboard.lock EyeDropper.open',
    share: 'Navigator.share',
    install: 'BeforeInstallPromptEvent.prompt Navigator.install',
    'file-access': 'showOpenFilePicker showSaveFilePicker showDirectoryPicker',
  };
  for (const [what, methods] of Object.entries(ALWAYS_SHOWN))
    for (const [first, second] of methods.split(' ').map((method) => method.split('.')))
      wrap(second ? prototypeOf(first) : window, second ?? first, (proceed) => (refuse(what) ? denial(what) : proceed()));

  for (const name of ['webkitRequestFullscreen', 'webkitRequestFullScreen']) wrap(Element.prototype, name, (proceed) => void (refuse('fullscreen') || proceed()));
  wrap(Navigator.prototype, 'registerProtocolHandler', (proceed) => void (refuse('install') || proceed()));

  // A page may wait for the end of printing.
  wrap(window, 'print', (proceed) => (refuse('print') ? ['beforeprint', 'afterprint'].forEach((type) => dispatchEvent(new Event(type))) : proceed()));
  wrap(Document.prototype, 'execCommand', (proceed, [command]) => !(/^print$/i.test(command) && refuse('print')) && proceed());

  // A new frame has no navigate event, and is a common way to start an app. See also leave.js.
  const src = Object.getOwnPropertyDescriptor(HTMLIFrameElement.prototype, 'src');
  wrap(src, 'set', (proceed, [url]) => (opensApp(url) && refuse('app')) || proceed());
  Object.defineProperty(HTMLIFrameElement.prototype, 'src', src);
  wrap(HTMLIFrameElement.prototype, 'setAttribute', (proceed, [name, url]) => void ((name === 'src' && opensApp(url) && refuse('app')) || proceed()));

  for (const name of ['get', 'create'])
    wrap(prototypeOf('CredentialsContainer'), name, (proceed, args) => {
      const { publicKey, digital, identity, password, federated, mediation } = args[0] ?? {};
      const what = (publicKey && 'passkey') || (digital && 'identity') || (identity && 'account');
      if (mediation === 'conditional' || mediation === 'silent') return proceed(); // These show nothing by themselves.
      if (what && refuse(what)) return denial(what);
      if (name === 'get' && (password || federated) && ask('guards', 'password')) args[0] = { ...args[0], mediation: 'silent' };
      return proceed();
    });

  /**
   * Wraps a method that prompts only if the person has not yet decided on a permission.
   * @param {any} owner
   * @param {string} name
   * @param {string} what
   * @param {(args: any[], self: any) => Promise<boolean>} prompts
   * @param {(args: any[]) => unknown} [dismissed] gives the page its answer
   */
  function unlessDecided(owner, name, what, prompts, dismissed = () => denial(what)) {
    wrap(owner, name, (proceed, args, self) =>
      ask('guards', what) ? prompts(args, self).then((would) => (would && refuse(what) ? dismissed(args) : proceed())) : proceed(),
    );
  }
  /** @type {(...names: unknown[]) => Promise<boolean>} */
  const undecided = async (...names) => {
    const states = await Promise.all(names.filter(Boolean).map((name) => navigator.permissions.query({ name }).catch(() => ({}))));
    return states.some(({ state }) => state === 'prompt');
  };

  const media = (/** @type {any[]} */ [wanted]) => undecided(wanted?.video && 'camera', wanted?.audio && 'microphone');
  unlessDecided(prototypeOf('MediaDevices'), 'getUserMedia', 'camera', media);
  for (const name of ['getUserMedia', 'webkitGetUserMedia']) unlessDecided(Navigator.prototype, name, 'camera', media, ([, , fail]) => denial('camera').catch(fail));
  unlessDecided(window.Notification, 'requestPermission', 'notifications', () => undecided('notifications'), ([then]) => (then?.('default'), 'default'));
  unlessDecided(prototypeOf('PushManager'), 'subscribe', 'notifications', () => undecided('notifications'));
  unlessDecided(Navigator.prototype, 'requestMIDIAccess', 'device', () => undecided('midi'));
  unlessDecided(window.IdleDetector, 'requestPermission', 'permission', () => undecided('idle-detection'));
  unlessDecided(window, 'queryLocalFonts', 'permission', () => undecided('local-fonts'));
  unlessDecided(window, 'getScreenDetails', 'permission', () => undecided('window-management'));
  unlessDecided(Document.prototype, 'requestStorageAccess', 'permission', async () => !(await document.hasStorageAccess()) && undecided('storage-access'));
  unlessDecided(prototypeOf('FileSystemHandle'), 'requestPermission', 'file-access', async ([mode], handle) => (await handle.queryPermission(mode)) === 'prompt');

  // These two answer through callbacks, and watchPosition must return its id at once.
  const noPlace = { code: 1, PERMISSION_DENIED: 1, POSITION_UNAVAILABLE: 2, TIMEOUT: 3, message: reason('location') };
  /** @type {Map<number, number | undefined>} Chrome's id for each watch that began late */
  const watches = new Map();
  let lastWatch = 1 << 30;
  for (const name of ['getCurrentPosition', 'watchPosition'])
    wrap(prototypeOf('Geolocation'), name, (proceed, [, fail]) => {
      if (!ask('guards', 'location')) return proceed();
      const id = name === 'watchPosition' ? ++lastWatch : undefined;
      if (id) watches.set(id, undefined);
      undecided('geolocation').then((prompts) => {
        if (prompts && refuse('location')) fail?.(noPlace);
        else if (!id) proceed();
        else if (watches.has(id)) watches.set(id, proceed());
      });
      return id;
    });
  wrap(prototypeOf('Geolocation'), 'clearWatch', (proceed, args) => {
    const [id] = args;
    args[0] = watches.get(id) ?? id;
    watches.delete(id);
    proceed();
  });

  wrap(prototypeOf('SpeechRecognition') ?? prototypeOf('webkitSpeechRecognition'), 'start', (proceed, _, listener) => {
    if (!ask('guards', 'camera')) return proceed();
    const end = () => [Object.assign(new Event('error'), { error: 'not-allowed' }), new Event('end')].forEach((event) => listener.dispatchEvent(event));
    return void undecided('microphone').then((prompts) => (prompts && refuse('camera') ? end() : proceed()));
  });
})
