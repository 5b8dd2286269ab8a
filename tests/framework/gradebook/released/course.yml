# The files of a course that release 0.1.0 graded, with its two downloads, by path.
grading.yml: |
  course: Statistics
  seed: web tests
  timezone: Asia/Seoul
  assignments:
    stats:
      title: Summary statistics
      questions: {mean: 6, spread: 4}
      uploads: {attempts: 3, per_hour: 10, size_mb: 0.2}
    essay:
      title: Explain it
      due: 2020-03-04 23:59
      late_penalty: 50%
      uploads: {per_hour: 2}
      questions:
        mean: 6
        why: {points: 4, marked_by: staff}
solutions/essay/essay.py: |
  import numpy as np

  def mean(x):
      ### BEGIN SOLUTION
      return np.mean(x)
      ### END SOLUTION

  # Why does one outlier move the mean?
  ### BEGIN SOLUTION
  why = "Every value counts."
  ### END SOLUTION
solutions/stats/stats.py: |
  import numpy as np

  def mean(x):
      ### BEGIN SOLUTION
      return np.mean(x)
      ### END SOLUTION

  def spread(x):
      ### BEGIN SOLUTION
      return np.ptp(x)
      ### END SOLUTION
tests/hidden/essay/test_essay.py: |
  import numpy as np
  import pytest
  from autograder import assert_close

  @pytest.mark.question("mean")
  def test_mean(student, reference):
      """The mean of a sample."""
      x = np.array([1.0, 2.0, 7391.0])
      assert_close(student.mean(x), reference.mean(x))
tests/hidden/stats/test_stats.py: |
  import numpy as np
  import pytest
  from autograder import assert_close

  @pytest.mark.question("mean")
  def test_mean(student, reference):
      """The mean of a sample."""
      x = np.array([1.0, 2.0, 7391.0])
      assert_close(student.mean(x), reference.mean(x))

  @pytest.mark.question("spread")
  def test_spread(student, reference):
      """The spread of a sample."""
      x = np.array([1.0, 2.0, 7391.0])
      assert_close(student.spread(x), reference.spread(x))
assignments/stats/test_public.py: |
  import numpy as np
  import pytest
  from autograder import assert_close

  @pytest.mark.question("mean")
  def test_mean(student, reference):
      """The mean of a sample."""
      x = np.array([1.0, 2.0, 3.0])
      assert_close(student.mean(x), reference.mean(x))
moodle/Blue_1_assignsubmission_file/stats.py: |
  def mean(x):
      return sum(x) / len(x)
moodle/Red_2_assignsubmission_file/stats.py: |
  def mean(x):
      return sum(x) / len(x)
  def spread(x):
      return max(x) - min(x)
worksheet.csv: |
  Identifier,Full name,Email address,Status,Group,Grade,Maximum grade,Last modified (submission)
  Participant 37,Mira Okafor,mira@example.edu,Submitted for grading,Blue,,20.00,"Wednesday, 4 March 2020, 9:07 PM"
  Participant 38,Ann Lee,ann@example.edu,Submitted for grading,Red,,20.00,"Wednesday, 4 March 2020, 9:07 PM"
  Participant 39,Bo Ek,bo@example.edu,Submitted for grading,Red,,20.00,"Wednesday, 4 March 2020, 9:07 PM"
  Participant 40,Cy Dahl,cy@example.edu,No submission,Green,,20.00,-
canvas.csv: |
  Student,ID,SIS User ID,SIS Login ID,Section,Explain it (77)
  Points Possible,,,,,100
  "Okafor, Mira",101,s1,mira@example.edu,A,
  "Lee, Ann",102,s2,ann@example.edu,A,
  "Ek, Bo",103,s3,bo@example.edu,A,
canvas/okaformira_101_901_essay.py: |
  def mean(x):
      return sum(x) / len(x)
  why = 'It sums.'
canvas/leeann_LATE_102_902_essay-1.py: |
  def mean(x):
      return sum(x) / len(x)
  why = 'It is far.'
