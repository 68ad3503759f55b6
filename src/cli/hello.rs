//! `osu_hello`.

#[derive(serde::Serialize)]
pub struct Hello {
    pub osu: bool,
}

#[cfg(feature = "mpi")]
impl bench::task::Task for Hello {
    const NAME: &str = "hello";

    fn run(
        &self,
        job: &bench::job::Job,
        _: &bench::flags::job::OutputOptions,
        _: &mut bench::output::Output,
    ) -> record::failure::Result<()> {
        let (version, ranks) = (if self.osu { " v7.4" } else { "" }, job.group.size());
        let text =
            format!("# OSU MPI Hello World Test{version}\nThis is a test with {ranks} processes\n");
        if job.group.is_root() { record::files::print(&text) } else { Ok(()) }
    }
}
