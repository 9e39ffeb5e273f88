//! Finds the package to work on, and the `leveret` package that it depends on.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use cargo_metadata::{Metadata, MetadataCommand, Package, TargetKind};

use crate::args::PackageArgs;
use crate::assets::{self, Assets};
use crate::toolchain::TARGET;

pub struct Project {
    pub package: Package,
    pub leveret: Package,
    /// Whether it depends on `leveret-std`.
    pub has_std: bool,
    /// `3dsx` in Cargo's target directory.
    pub output_dir: PathBuf,
    pub feature_options: Vec<String>,
    workspace_metadata: serde_json::Value,
}

impl Project {
    pub fn find(args: &PackageArgs) -> Result<Self> {
        let mut command = MetadataCommand::new();
        if let Some(path) = &args.manifest_path {
            command.manifest_path(manifest_at(path));
        }
        let mut metadata = resolve(command.clone(), &[])?;
        let package = select_package(&metadata, args.package.as_deref())?.clone();

        let feature_options = args.feature_options();
        if !feature_options.is_empty() {
            // `cargo metadata` has no `--package`: features apply to the manifest it is given.
            command.manifest_path(&package.manifest_path);
            metadata = resolve(command, &feature_options)?;
        }

        let Some(leveret) = find_dependency(&metadata, &package, "leveret") else {
            bail!(
                "package `{}` does not depend on `leveret`, which supplies the linker script; \
                 add it to [dependencies] in {}",
                package.name,
                package.manifest_path
            );
        };
        Ok(Self {
            leveret: leveret.clone(),
            has_std: find_dependency(&metadata, &package, "leveret-std").is_some(),
            output_dir: metadata.target_directory.join("3dsx").into(),
            package,
            feature_options,
            workspace_metadata: metadata.workspace_metadata,
        })
    }

    /// To be read after the build, since a build script may write some of them.
    pub fn assets(&self) -> Result<Assets> {
        Assets::load(&assets::of_package(
            &self.package,
            &self.workspace_metadata,
        )?)
    }

    /// The folder that holds the `leveret` package.
    pub fn leveret_dir(&self) -> PathBuf {
        let mut dir = self.leveret.manifest_path.clone();
        dir.pop();
        dir.into()
    }

    pub fn target_names(&self, kind: &TargetKind) -> Vec<&str> {
        let targets = self.package.targets.iter();
        targets
            .filter(|target| target.kind.contains(kind))
            .map(|target| target.name.as_str())
            .collect()
    }

    /// Fails, listing the choices, unless the package has this target.
    pub fn require_target(&self, kind: &TargetKind, name: &str) -> Result<()> {
        let names = self.target_names(kind);
        let package = &self.package.name;
        ensure!(
            !names.is_empty(),
            "package `{package}` has no {kind} target named `{name}`, nor any other"
        );
        ensure!(
            names.contains(&name),
            "package `{package}` has no {kind} target named `{name}`; it has: {}",
            names.join(", ")
        );
        Ok(())
    }
}

fn manifest_at(path: &Path) -> PathBuf {
    if path.is_dir() {
        path.join("Cargo.toml")
    } else {
        path.to_owned()
    }
}

fn resolve(mut command: MetadataCommand, feature_options: &[String]) -> Result<Metadata> {
    let mut options = vec!["--filter-platform".to_owned(), TARGET.to_owned()];
    options.extend_from_slice(feature_options);
    // Cargo shows its own downloads and errors, which say more than we could.
    command.other_options(options).verbose(true);
    command.exec().map_err(|error| match error {
        cargo_metadata::Error::CargoMetadata { .. } => anyhow!("Cargo could not read the project"),
        other => anyhow!(other).context("cannot run `cargo metadata`"),
    })
}

fn select_package<'a>(metadata: &'a Metadata, wanted: Option<&str>) -> Result<&'a Package> {
    let members = metadata.workspace_packages();
    let names: Vec<&str> = members.iter().map(|member| member.name.as_str()).collect();
    let names = names.join(", ");

    if let Some(wanted) = wanted {
        let found = members.iter().find(|member| member.name == wanted);
        return found.copied().with_context(|| {
            format!("the workspace has no package named `{wanted}`; it has: {names}")
        });
    }
    if let Some(package) = metadata.root_package() {
        return Ok(package);
    }
    let mut candidates = metadata.workspace_default_packages();
    candidates.retain(|member| find_dependency(metadata, member, "leveret").is_some());
    match candidates[..] {
        [only] => Ok(only),
        _ => bail!("choose a package with `-p NAME`; the workspace has: {names}"),
    }
}

/// The nearest package of this name among `package` and all that it depends on.
fn find_dependency<'a>(
    metadata: &'a Metadata,
    package: &Package,
    name: &str,
) -> Option<&'a Package> {
    let graph = metadata.resolve.as_ref()?;
    let mut seen = HashSet::from([&package.id]);
    let mut queue = VecDeque::from([&package.id]);
    while let Some(id) = queue.pop_front() {
        if metadata[id].name == name {
            return Some(&metadata[id]);
        }
        let dependencies = graph[id].dependencies.iter();
        queue.extend(dependencies.filter(|dependency| seen.insert(dependency)));
    }
    None
}
