name: provsim review
description: Simulates what a pull request's manifests would do to a Kubernetes cluster on AWS, and fails if it is unsafe.

inputs:
  paths:
    description: The files and folders of manifests, one on each line.
    default: .
  cluster:
    description: Dumps or recordings of the cluster, one on each line. Without one, the base's manifests make the cluster.
  policy:
    description: The policy file. By default it is .provsim.yaml, if there is one.
  arguments:
    description: More arguments for provsim review, one on each line.
  base:
    description: The branch or commit that the change will be merged into. By default it comes from the event.
  comment:
    description: Whether to keep one comment on the pull request up to date.
    default: "false"
  comment-key:
    description: Names the comment, so that several reviews of one pull request each keep their own.
    default: default
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  fail:
    description: Whether a fail verdict fails the step. A review that cannot run always does.
    default: "true"
  version:
    description: The release to download. By default it is the Action's own version.
  release-url:
    description: A folder with the files of a release, such as a mirror, to download from instead.
  sha256:
    description: The archive's checksum. By default it comes from the release's SHA256SUMS.
  program:
    description: The path of a provsim to run. With it, nothing is downloaded.

outputs:
  verdict:
    description: pass, fail, or error if the review could not run.
    value: ${{ steps.review.outputs.verdict }}
  markdown:
    description: The path of the report in Markdown.
    value: ${{ steps.review.outputs.markdown }}
  sarif:
    description: The path of the findings in SARIF. It is empty after an error.
    value: ${{ steps.review.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: review
      shell: bash
      run: '"$GITHUB_ACTION_PATH/tools/ci/github"'
      env:
        PROVSIM_PATHS: ${{ inputs.paths }}
        PROVSIM_CLUSTER: ${{ inputs.cluster }}
        PROVSIM_POLICY: ${{ inputs.policy }}
        PROVSIM_ARGUMENTS: ${{ inputs.arguments }}
        PROVSIM_PROGRAM: ${{ inputs.program }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_FAIL: ${{ inputs.fail }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_RELEASE_URL: ${{ inputs.release-url }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        GH_TOKEN: ${{ inputs.token }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        EVENT_TIP: ${{ github.event.pull_request.head.sha }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
