//! Chromium, driven over its debugging pipe, so that taps and keys are the browser's own.

use crate::support::Workdir;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

const START: &str = "exec timeout -k 5 120 chromium $([ $EUID = 0 ] && echo --no-sandbox) --headless \
    --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync \
    --disable-component-update --disable-features=BackForwardCache --user-data-dir=profile --remote-debugging-pipe 3<&0 4>&1 </dev/null &>/dev/null";

#[derive(Clone, Copy, PartialEq)]
pub enum Screen {
    Desk,
    /// Narrow and touched, and at first dark.
    Phone,
}

pub struct Browser<'a> {
    dir: &'a Workdir,
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    events: Vec<Value>,
}

impl<'a> Browser<'a> {
    pub fn open(dir: &'a Workdir, page: &str, screen: Screen) -> Self {
        let mut command = Command::new("bash");
        command
            .args(["-c", START])
            .current_dir(dir.path(""))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Self { dir, process, answers, session: None, calls: 0, events: Vec::new() };
        let downloads =
            json!({"behavior": "allow", "downloadPath": dir.path(""), "eventsEnabled": true});
        browser.call("Browser.setDownloadBehavior", downloads);
        let target =
            browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let mut attached =
            browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        browser.session = Some(attached["sessionId"].take());
        browser.call("Runtime.enable", json!({}));
        browser.call("Page.enable", json!({}));
        browser.use_screen(screen);
        browser.go_to(page);
        browser
    }

    pub fn use_screen(&mut self, screen: Screen) {
        let is_phone = screen == Screen::Phone;
        let (width, height) = if is_phone { (390, 750) } else { (1280, 720) };
        let metrics = json!({"width": width, "height": height, "screenWidth": width, "screenHeight": height, "deviceScaleFactor": 1, "mobile": is_phone});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
        self.call("Emulation.setTouchEmulationEnabled", json!({"enabled": is_phone}));
        self.use_scheme(is_phone);
    }

    pub fn use_scheme(&mut self, is_dark: bool) {
        let scheme = json!({"name": "prefers-color-scheme", "value": if is_dark { "dark" } else { "light" }});
        self.call("Emulation.setEmulatedMedia", json!({"features": [scheme]}));
    }

    pub fn go_back(&mut self) {
        self.events.clear();
        self.ask("history.back()");
        self.wait_for(|event| event["method"] == "Page.loadEventFired");
    }

    pub fn go_to(&mut self, page: &str) {
        self.events.clear();
        self.call(
            "Page.navigate",
            json!({"url": format!("file://{}", self.dir.path(page).display())}),
        );
        self.wait_for(|event| event["method"] == "Page.loadEventFired");
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.answers.read_until(0, &mut bytes).unwrap();
        assert_eq!(bytes.pop(), Some(0), "Chromium has ended");
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        assert!(
            message["method"] != "Runtime.exceptionThrown" && message.get("error").is_none(),
            "{message}"
        );
        message
    }

    fn wait_for(&mut self, is_it: impl Fn(&Value) -> bool) -> Value {
        while !self.events.iter().any(&is_it) {
            let message = self.receive();
            self.events.push(message);
        }
        self.events.remove(self.events.iter().position(is_it).unwrap())
    }

    fn send(&mut self, method: &str, params: Value) -> std::io::Result<()> {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": params});
        self.session.iter().for_each(|session| message["sessionId"] = session.clone());
        self.process.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes())
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params).unwrap();
        let id = self.calls;
        self.wait_for(|message| message["id"] == id)["result"].take()
    }

    /// In the expression, `all(selector)` gives the elements that are shown.
    pub fn ask(&mut self, expression: &str) -> Value {
        let all = "const all = (selector) => [...document.querySelectorAll(selector)].filter((own) => own.getClientRects().length)";
        let script = json!({"expression": format!("{{ {all}; {expression} }}"), "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", script);
        assert!(answer.get("exceptionDetails").is_none(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    pub fn text(&mut self, selector: &str) -> String {
        self.ask(&format!(
            "all('{selector}').map((own) => own.innerText ?? own.textContent).join('\\n')"
        ))
        .as_str()
        .unwrap()
        .into()
    }

    #[track_caller]
    pub fn shows(&mut self, selector: &str, parts: &[&str]) {
        let text = self.text(selector);
        parts
            .iter()
            .for_each(|part| assert!(text.contains(part), "no '{part}' in {selector}: {text}"));
    }

    /// At these shares of an element's width and height, after scrolling to it.
    fn place(&mut self, selector: &str, [across, down]: [f64; 2]) -> Value {
        self.ask(&format!(
            "const own = all('{selector}')[0]; own.scrollIntoView({{block: 'center'}}); const box = own.getBoundingClientRect();
            ({{x: box.x + {across} * box.width, y: box.y + {down} * box.height}})"
        ))
    }

    fn mouse(&mut self, kind: &str, mut event: Value) {
        event["type"] = kind.into();
        self.call("Input.dispatchMouseEvent", event);
    }

    pub fn hover(&mut self, selector: &str, shares: [f64; 2]) {
        let place = self.place(selector, shares);
        self.mouse("mouseMoved", place);
    }

    pub fn click(&mut self, selector: &str) {
        let mut event = self.place(selector, [0.5; 2]);
        (event["button"], event["clickCount"]) = ("left".into(), 1.into());
        ["mousePressed", "mouseReleased"]
            .into_iter()
            .for_each(|kind| self.mouse(kind, event.clone()));
    }

    pub fn tap(&mut self, selector: &str, shares: [f64; 2]) {
        let place = self.place(selector, shares);
        self.call(
            "Input.dispatchTouchEvent",
            json!({"type": "touchStart", "touchPoints": [place]}),
        );
        self.call("Input.dispatchTouchEvent", json!({"type": "touchEnd", "touchPoints": []}));
    }

    pub fn press(&mut self, key: &str) {
        let code = [("Tab", 9), ("ArrowRight", 39), ("ArrowDown", 40)]
            .iter()
            .find(|own| own.0 == key)
            .unwrap()
            .1;
        for kind in ["rawKeyDown", "keyUp"] {
            self.call(
                "Input.dispatchKeyEvent",
                json!({"type": kind, "key": key, "windowsVirtualKeyCode": code}),
            );
        }
    }

    /// Presses Tab until such an element has the focus.
    pub fn tab_to(&mut self, selector: &str) {
        let reached = (0..20).any(|_| {
            self.press("Tab");
            self.ask(&format!("document.activeElement.matches('{selector}')")) == true
        });
        assert!(reached, "the keyboard does not reach {selector}");
    }

    pub fn download(&mut self, selector: &str) {
        self.click(selector);
        self.wait_for(|event| event["params"]["state"] == "completed");
    }

    /// Writes print.pdf, without backgrounds as browsers print by default, and gives each page's text.
    pub fn print(&mut self) -> Vec<String> {
        let pdf = self.call("Page.printToPDF", json!({}));
        self.dir.write("print.base64", pdf["data"].as_str().unwrap());
        let text = self
            .dir
            .run("base64 -d print.base64 >print.pdf && pdftotext -raw print.pdf -")
            .ok()
            .stdout;
        text.split_terminator('\u{c}').map(String::from).collect()
    }
}

impl Drop for Browser<'_> {
    fn drop(&mut self) {
        self.session = None;
        let _ = self.send("Browser.close", json!({}));
        let _ = self.process.wait();
    }
}
