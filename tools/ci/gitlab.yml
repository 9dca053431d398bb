# A job to extend, which reviews a merge request. docs/ci.md has an example and the variables.
.provsim-review:
  image:
    name: $PROVSIM_IMAGE
    entrypoint: [""]
  variables:
    PROVSIM_REPORTS: provsim-review
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # Only a pipeline for merged results has the target's commit. Any other has the merge base.
    - export PROVSIM_BASE="${PROVSIM_BASE:-${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}}"
    - provsim-ci
  artifacts:
    when: always
    expose_as: provsim review
    paths:
      - provsim-review/
