//! A project's server on a free loopback port.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Stage;
use crate::output::Captured;
use crate::process::{Heard, Supervised};
use crate::stop::{GLANCE, Stop};

/// Dropping it ends the server and all that it started.
pub struct Server {
    _process: Supervised,
    address: SocketAddr,
}

pub struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub headers: &'a BTreeMap<String, String>,
    pub body: &'a str,
}

pub struct Answer {
    pub status: u16,
    pub body: String,
}

impl Stage {
    /// Starts `line` with the port in `PORT`, and waits for it to listen. `Err` holds the exit code of a server that
    /// did not, or `None` past the limit, and its output.
    pub fn serve(
        &mut self,
        folder: &Path,
        line: &str,
        limit: Duration,
        stop: &Stop,
    ) -> Result<Result<Server, (Option<i32>, Captured)>> {
        let mut launch = self.shell(folder, line)?;
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        launch.environment.extend(
            [("PORT", port.to_string()), ("HOST", Ipv4Addr::LOCALHOST.to_string())]
                .map(|(name, value)| (name.into(), Some(value.into()))),
        );
        let (mut process, deadline) = (Supervised::start(&launch, false)?, Instant::now() + limit);
        // `localhost` may mean either.
        let addresses =
            [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()].map(|host| SocketAddr::new(host, port));
        loop {
            if let Some(address) =
                addresses.into_iter().find(|address| TcpStream::connect_timeout(address, GLANCE).is_ok())
            {
                return Ok(Ok(Server { _process: process, address }));
            }
            let code = match process.listen(Instant::now(), None, stop)? {
                Heard::Ended(code) => Some(code),
                _ if Instant::now() < deadline => continue,
                _ => None,
            };
            process.end();
            return Ok(Err((code, process.take_output())));
        }
    }
}

impl Server {
    /// No proxy is asked and no redirect is followed, so nothing leaves the machine.
    pub fn send(&self, request: &Request, limit: Duration) -> Result<Answer> {
        let settings = ureq::Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        let agent = settings.allow_non_standard_methods(true).timeout_global(Some(limit)).build().new_agent();
        let start = ureq::http::Request::builder()
            .method(request.method)
            .uri(format!("http://{}{}", self.address, request.path));
        let head = request.headers.iter().fold(start, |head, (name, value)| head.header(name, value));
        let mut response = agent.run(head.body(request.body)?)?;
        let body = String::from_utf8_lossy(&response.body_mut().read_to_vec()?).into_owned();
        Ok(Answer { status: response.status().as_u16(), body })
    }
}
