"""What the phases share: the project, the journal, the measured trees and the folder's upkeep."""
